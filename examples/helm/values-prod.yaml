vmClass: guaranteed-large
osImage: name=vmi-32b0
pools:
  general: 5
