# For `make image-test`: the installer that its base image needs, and a tool to relocate buildah.
name: lb-operator-image
channels:
  - conda-forge
  - nodefaults
dependencies:
  - micromamba=2.9.0
  - patchelf=0.17.2
