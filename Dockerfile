FROM python:3.15-slim AS build
WORKDIR /src
COPY requirements/ requirements/
RUN python -m venv /opt/facespace \
    && /opt/facespace/bin/pip install --no-cache-dir -r requirements/run.txt \
    && python -m venv /opt/build \
    && /opt/build/bin/pip install --no-cache-dir -r requirements/build.txt
COPY pyproject.toml README.md LICENSE ./
COPY app/ app/
COPY models/ models/
COPY migrations/ migrations/
RUN /opt/build/bin/hatchling build --target wheel \
    && /opt/facespace/bin/pip install --no-cache-dir --no-deps dist/*.whl

FROM python:3.15-slim
COPY --from=build /opt/facespace /opt/facespace
RUN useradd --uid 10001 --user-group --no-create-home facespace \
    && install --directory --owner facespace --group facespace --mode 700 /data
ENV PATH=/opt/facespace/bin:$PATH FACESPACE_DATA_DIR=/data
USER 10001:10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
CMD ["facespace", "serve", "--host", "0.0.0.0"]
