"""Tables and queries. The only code that imports SQLAlchemy."""
