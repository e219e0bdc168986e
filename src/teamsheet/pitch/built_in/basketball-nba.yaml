# The NBA's rule 1, converted from feet: a court of 94 by 50, and a lane of 19 by 16.
length: 28.652
width: 15.24
mirror: true
sprint_speed: 5  # 18 km/h, set by hand for a small court
lines:
  - [[0, 0], [0, side], [end, side], [end, 0]]
  - [[end, 2.438], [end - 5.792, 2.438], [end - 5.792, 0]]
  - [[end, 6.706], [end - 4.327, 6.706]]
  - [[end - 8.535, side], [end - 8.535, side - 0.914]]
arcs:
  - {centre: [0, 0], radius: 1.829, degrees: [0, 90]}
  - {centre: [end - 5.792, 0], radius: 1.829, degrees: [90, 180]}
  - {centre: [end - 1.6, 0], radius: 7.239, degrees: [112.13, 180]}
  - {centre: [end - 1.6, 0], radius: 1.219, degrees: [90, 180]}
landmarks:
  centre of the court: [0, 0]
  centre circle on the midcourt line: [0, 1.829]
  end of the midcourt line: [0, side]
  hash mark on the sideline: [end - 8.535, side]
  corner: [end, side]
  three-point line on the baseline: [end, 6.706]
  lane on the baseline: [end, 2.438]
  corner of the lane: [end - 5.792, 2.438]
  free-throw circle on its line: [end - 5.792, 1.829]
  top of the three-point arc: [end - 8.839, 0]
