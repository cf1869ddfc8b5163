"""The HTTP interface: thin routes over the services. The only code that knows status codes."""
