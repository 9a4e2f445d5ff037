# Phones on cellular networks. The figures are made up: use your own players' data to decide anything.
illustrative: yes
viewers:
  - {screen: 540p, bandwidth: 250k, up_to: 1M, share: 15}
  - {screen: 540p, bandwidth: 1M, up_to: 5M, share: 10}
  - {screen: 720p, bandwidth: 400k, up_to: 2M, share: 30}
  - {screen: 720p, bandwidth: 2M, up_to: 10M, share: 25}
  - {screen: 1080p, bandwidth: 1M, up_to: 20M, share: 20}
