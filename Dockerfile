# Photale with Prefect's server and worker. docker-compose.yml runs it: see docs/operations.md.

# kenlm compiles, and only the full image has a compiler.
FROM python:3.11-bookworm AS build
ARG EXTRAS=s3
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY photale photale
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/photale && /opt/photale/bin/pip install ".[${EXTRAS}]"

FROM python:3.11-slim-bookworm
COPY --from=build /opt/photale /opt/photale
# A named volume takes its owner from the folder that it is first mounted on.
RUN useradd --create-home --uid 1000 photale && install -d -o photale -g photale /data /cache
ENV PATH=/opt/photale/bin:$PATH \
    PHOTALE_STORE=/data/store \
    PHOTALE_CACHE=/cache/photale \
    HF_HOME=/cache/huggingface \
    DO_NOT_TRACK=1 \
    PREFECT_SERVER_ANALYTICS_ENABLED=false
USER photale
WORKDIR /home/photale
COPY prefect.yaml ./
CMD ["photale", "--help"]
