# Deploy Photale's flows to work pools: see docs/operations.md.
# Workers need Photale installed, and the photos and the store at the same paths.
name: photale
prefect-version: 3.10.0

# The flows come from the installed package, so there is no code to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  store: &store
    store: "{{ $PHOTALE_STORE }}"
  cpu: &cpu
    name: photale
    job_variables:
      env:
        DO_NOT_TRACK: "1"

deployments:
  - name: pool
    entrypoint: photale.flows.deployed.pipeline
    parameters:
      <<: *store
      paths: ["{{ $PHOTALE_PHOTOS }}"]
      generate_on: "{{ $PHOTALE_GENERATE_ON }}"
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
    concurrency_limit: 1
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.scan
    parameters: *store
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.extract
    parameters: *store
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.select
    parameters: *store
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.distill
    parameters: *store
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.enrich
    parameters: *store
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.rank
    parameters: *store
    work_pool: *cpu

  - name: pool
    entrypoint: photale.flows.deployed.generate
    parameters: *store
    work_pool: *cpu

  - name: gpu
    entrypoint: photale.flows.deployed.generate
    parameters: *store
    work_pool:
      <<: *cpu
      name: photale-gpu
