# Televisions on home broadband. The figures are made up: use your own players' data to decide anything.
illustrative: yes
viewers:
  - {screen: 1080p, bandwidth: 1M, up_to: 5M, share: 12}
  - {screen: 1080p, bandwidth: 5M, up_to: 50M, share: 33}
  - {screen: 2160p, bandwidth: 3M, up_to: 15M, share: 15}
  - {screen: 2160p, bandwidth: 15M, up_to: 200M, share: 40}
