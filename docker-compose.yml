services:
  facespace:
    build: .
    ports:
      - "127.0.0.1:${FACESPACE_PORT:-8000}:8000"
    environment:
      FACESPACE_API_KEY: ${FACESPACE_API_KEY:-}
    volumes:
      - data:/data
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
