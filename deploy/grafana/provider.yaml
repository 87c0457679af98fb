apiVersion: 1
providers:
  - {name: ringtest, type: file, options: {path: /dashboards}}
