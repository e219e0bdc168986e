# FIBA's Official Basketball Rules, article 2.
length: 28
width: 15
mirror: true
sprint_speed: 5  # 18 km/h, set by hand for a small court
lines:
  - [[0, 0], [0, side], [end, side], [end, 0]]
  - [[end, 2.45], [end - 5.8, 2.45], [end - 5.8, 0]]
  - [[end, 6.6], [end - 2.99, 6.6]]
arcs:
  - {centre: [0, 0], radius: 1.8, degrees: [0, 90]}
  - {centre: [end - 5.8, 0], radius: 1.8, degrees: [90, 180]}
  - {centre: [end - 1.575, 0], radius: 6.75, degrees: [102.1, 180]}
  - {centre: [end - 1.575, 0], radius: 1.25, degrees: [90, 180]}
landmarks:
  centre of the court: [0, 0]
  centre circle on the centre line: [0, 1.8]
  end of the centre line: [0, side]
  corner: [end, side]
  three-point line on the end line: [end, 6.6]
  key on the end line: [end, 2.45]
  corner of the key: [end - 5.8, 2.45]
  end of the free-throw arc: [end - 5.8, 1.8]
  top of the three-point arc: [end - 8.325, 0]
