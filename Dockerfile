FROM python:3.11-slim

COPY pyproject.toml README.md LICENSE /source/
COPY solver /source/solver
COPY workers /source/workers
RUN pip install --no-cache-dir /source && rm -r /source

RUN useradd --create-home --uid 1000 rootfence \
    && install -d -o rootfence -g rootfence /data /kernels
USER rootfence
WORKDIR /data
ENV ROOTFENCE_JOBS=/data ROOTFENCE_CACHE=/kernels

CMD ["rootfence", "--help"]
