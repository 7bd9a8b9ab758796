version: v1
mig-configs:
  lab:
    - devices: [0, 1]
      mig-enabled: false
    - device-filter: ["0x233010DE:0x16C110DE"]
      devices: all
      mig-enabled: true
      mig-devices: {1c.3g.40gb: 3, 1g.10gb+me: 1}
