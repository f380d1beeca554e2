version: v1.32.3+vmware.1-fips-vkr.2
vmClass: best-effort-small
osImage: os-name=photon
pools:
  general: 2
