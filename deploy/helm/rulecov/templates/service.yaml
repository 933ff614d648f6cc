# Headless: the name resolves to every ready pod, and gRPC's clients balance over them. Behind a
# cluster IP, each client's one connection would stay with one pod.
apiVersion: v1
kind: Service
metadata:
  {{- include "rulecov.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "rulecov.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: {{ .Values.tls.enabled | ternary "tls" "grpc" }}}
    - {name: metrics, port: 9464, targetPort: metrics, appProtocol: http}
