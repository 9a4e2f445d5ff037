# Phones, computers and televisions. The figures are made up: use your own players' data to decide anything.
illustrative: yes
viewers:
  - {screen: 720p, bandwidth: 300k, up_to: 1.5M, share: 10}
  - {screen: 720p, bandwidth: 1.5M, up_to: 20M, share: 25}
  - {screen: 1080p, bandwidth: 800k, up_to: 4M, share: 12}
  - {screen: 1080p, bandwidth: 4M, up_to: 50M, share: 33}
  - {screen: 2160p, bandwidth: 3M, up_to: 100M, share: 20}
