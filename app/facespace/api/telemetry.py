"""FastAPI would hand request bodies to any OpenTelemetry set-up in the process."""

from fastapi.telemetry import TelemetryConfig

NO_TELEMETRY = TelemetryConfig(tracing=False, metrics=False, logs=False, auto_configure=False)
