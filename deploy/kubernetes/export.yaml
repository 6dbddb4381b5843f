# Of two pods, one relay works and one stands by, and the sinks share the partitions. Each waits out
# a failure of the far side by itself, so none has a liveness probe. The relay restarts until the
# ring's first start has made the store.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hailer-export
spec:
  replicas: 2
  selector:
    matchLabels: { app: hailer-export }
  template:
    metadata:
      labels: { app: hailer-export }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: relay
          image: hailer
          args: [relay, --config=/etc/hailer/hailer.conf, "--metrics-listen=127.0.0.1:9101"]
          env:
            - name: HAILER_MYSQL_PASSWORD
              valueFrom:
                secretKeyRef: { name: hailer, key: mysql-password }
          readinessProbe:
            exec: { command: [curl, --fail, --silent, "http://127.0.0.1:9101/healthz"] }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext: &confined
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/hailer }
        - name: opensearch
          image: hailer
          args: [sink, opensearch, --config=/etc/hailer/hailer.conf, "--metrics-listen=127.0.0.1:9102"]
          env:
            - name: HAILER_OPENSEARCH_PASSWORD
              valueFrom:
                secretKeyRef: { name: hailer, key: opensearch-password }
          readinessProbe:
            exec: { command: [curl, --fail, --silent, "http://127.0.0.1:9102/healthz"] }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext: *confined
          volumeMounts:
            - { name: config, mountPath: /etc/hailer }
        - name: s3
          image: hailer
          args: [sink, s3, --config=/etc/hailer/hailer.conf, "--metrics-listen=127.0.0.1:9103"]
          env:
            - name: HAILER_AWS_ACCESS_KEY_ID
              valueFrom:
                secretKeyRef: { name: hailer, key: aws-access-key-id }
            - name: HAILER_AWS_SECRET_ACCESS_KEY
              valueFrom:
                secretKeyRef: { name: hailer, key: aws-secret-access-key }
          readinessProbe:
            exec: { command: [curl, --fail, --silent, "http://127.0.0.1:9103/healthz"] }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext: *confined
          volumeMounts:
            - { name: config, mountPath: /etc/hailer }
      volumes:
        - name: config
          configMap: { name: hailer }
