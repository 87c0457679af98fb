# It needs a PostgreSQL server, a bucket, and a Secret named ringtest. See docs/deploying.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api.yaml, worker.yaml]
images:
  - {name: ringtest, newName: registry.example.com/ringtest, newTag: "0.1.0"}
configMapGenerator:
  - {name: ringtest-config, files: [ringtest.yaml]}
  - {name: ringtest-scenarios, files: []} # such as scenarios/booking.yaml
