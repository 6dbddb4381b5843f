# Nodes keep nothing that outlives them, and are named by their address, so a Deployment will do.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hailer
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: { app: hailer }
  # One change of owners at a time, and each has settled before the next.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  minReadySeconds: 15
  template:
    metadata:
      labels: { app: hailer }
    spec:
      automountServiceAccountToken: false
      # Or the Services below would add variables named HAILER_* of their own.
      enableServiceLinks: false
      # The pause in preStop, then up to 10 s to hand the drivers over.
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app: hailer }
      containers:
        - name: hailer
          image: hailer
          args:
            - serve
            - --config=/etc/hailer/hailer.conf
            - --listen=0.0.0.0:8080
            # Your Ingress or load balancer must end TLS.
            - --behind-tls-proxy
            - --ring-listen=$(POD_IP):7946
            - --join=hailer-ring:7946
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            - name: HAILER_SECRET
              valueFrom:
                secretKeyRef: { name: hailer, key: secret }
            - name: HAILER_RING_SECRET
              valueFrom:
                secretKeyRef: { name: hailer, key: ring-secret }
            - name: HAILER_MYSQL_PASSWORD
              valueFrom:
                secretKeyRef: { name: hailer, key: mysql-password }
            - name: HAILER_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: hailer, key: redis-password, optional: true }
            - name: HAILER_OPENSEARCH_PASSWORD
              valueFrom:
                secretKeyRef: { name: hailer, key: opensearch-password, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: ring, containerPort: 7946 }
            - { name: gossip, containerPort: 7946, protocol: UDP }
          # The port opens once the open trips are loaded.
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 1
            failureThreshold: 300
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 1
            failureThreshold: 2
          lifecycle:
            # Lets balancers drop the pod before it gets SIGTERM.
            preStop:
              exec: { command: [sleep, "5"] }
          # No limit on CPU: a throttled node looks dead to the others.
          resources:
            requests: { cpu: 1, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: config, mountPath: /etc/hailer }
            # For `hailer audit`.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: config
          configMap: { name: hailer }
        - name: tmp
          emptyDir: {}
---
# What callers use.
apiVersion: v1
kind: Service
metadata:
  name: hailer
spec:
  selector: { app: hailer }
  ports:
    - { name: http, port: 8080, targetPort: http }
    - { name: grpc, port: 8081, targetPort: http, appProtocol: kubernetes.io/h2c }
---
# What nodes join: a name for every pod. A node joins before it is ready.
apiVersion: v1
kind: Service
metadata:
  name: hailer-ring
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app: hailer }
  ports:
    - { name: ring, port: 7946 }
    - { name: gossip, port: 7946, protocol: UDP }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hailer
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: hailer }
  minReplicas: 3
  maxReplicas: 12
  # Two nodes of three must be able to carry it all.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 60 }
  # Each leave moves drivers and sockets.
  behavior:
    scaleDown:
      policies:
        - { type: Pods, value: 1, periodSeconds: 120 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hailer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app: hailer }
