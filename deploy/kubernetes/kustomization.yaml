# A ring over your own MySQL. docs/operations.md has the steps, and the Secret to make first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ring.yaml
  # The relay and both sinks. Leave this out if you have no Kafka.
  - export.yaml

# Its name follows its contents, so a change to the file restarts the pods, one at a time.
configMapGenerator:
  - name: hailer
    files: [hailer.conf]

images:
  - name: hailer
    newName: registry.example.com/hailer
    newTag: 0.1.0
