# What the deploy tests need and Debian 12 lacks. cmake/deploy-tools.sh installs it.
channels:
  - conda-forge
dependencies:
  - etcd>=3.4
  - grpcurl>=1.9
  - kubernetes-client>=1.34
  - kubernetes-helm>=4.2
  - kubernetes-server>=1.34
  - pyyaml>=6.0.3
