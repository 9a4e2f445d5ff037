# For Apple's HLS authoring rules: adds the variant that peaks under 192 kbit/s for cellular networks.
cellular: true
