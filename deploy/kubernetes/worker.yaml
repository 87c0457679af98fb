apiVersion: apps/v1
kind: Deployment
metadata: {name: ringtest-worker}
spec:
  replicas: 2
  selector:
    matchLabels: &labels {app.kubernetes.io/name: ringtest, app.kubernetes.io/component: worker}
  template:
    metadata: {labels: *labels}
    spec:
      # For a SIP agent that sends audio only where the SDP says, on nodes that it can reach:
      # hostNetwork: true
      # dnsPolicy: ClusterFirstWithHostNet
      terminationGracePeriodSeconds: 660 # drain_timeout, and the scoring after it
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, runAsUser: 10001, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: worker
          image: ringtest
          args: [serve, --role, worker, --host, 0.0.0.0, --data, /data]
          envFrom: [{secretRef: {name: ringtest}}]
          ports: [{name: http, containerPort: 8080}]
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 2, failureThreshold: 60}
          livenessProbe: {httpGet: {path: /healthz, port: http}, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: http}, timeoutSeconds: 5}
          # No CPU limit: throttling would hold up the audio, and make calls inconclusive.
          resources: {requests: {cpu: "2", memory: 2Gi}, limits: {memory: 4Gi}}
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
metadata: {name: ringtest-worker}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: ringtest, app.kubernetes.io/component: worker}
