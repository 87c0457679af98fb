global: {scrape_interval: 15s, evaluation_interval: 15s}
rule_files: [rules.yml]
scrape_configs:
  - job_name: ringtest
    authorization: {credentials_file: /run/secrets/api_token}
    # Each process counts its own calls, so every one is scraped.
    dns_sd_configs:
      - {names: [api, worker], type: A, port: 8080}
