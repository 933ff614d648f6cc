# One NVIDIA GPU per pod. The cluster needs NVIDIA's device plugin.
replicas: 1
maxSurge: 0 # A surging pod would wait for ever on a cluster with no spare GPU.

resources:
  limits:
    cpu: 4
    memory: 16Gi
    nvidia.com/gpu: 1

server:
  # Unlike auto, this fails to start without a GPU, and fails liveness once its GPUs have faulted.
  backend: cuda

tolerations:
  - key: nvidia.com/gpu
    operator: Exists
    effect: NoSchedule
