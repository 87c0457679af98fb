apiVersion: apps/v1
kind: Deployment
metadata: {name: ringtest-api}
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: ringtest, app.kubernetes.io/component: api}
  template:
    metadata: {labels: *labels}
    spec:
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: api
          image: ringtest
          args: [serve, --role, api, --host, 0.0.0.0, --data, /data]
          envFrom: [{secretRef: {name: ringtest}}]
          ports: [{name: http, containerPort: 8080}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          resources: {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 2Gi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: config, mountPath: /config/ringtest.yaml, subPath: ringtest.yaml}
            - {name: scenarios, mountPath: /config/scenarios}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: ringtest-config}}
        - {name: scenarios, configMap: {name: ringtest-scenarios}}
        - {name: data, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ringtest-api}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ringtest, app.kubernetes.io/component: api}
---
apiVersion: v1
kind: Service
metadata: {name: ringtest}
spec:
  selector: {app.kubernetes.io/name: ringtest, app.kubernetes.io/component: api}
  ports: [{name: http, port: 80, targetPort: http}]
