# Rugby union: World Rugby's Laws of the Game, law 1. The length is from goal line to goal line.
# The in-goal areas are left out, since their depth differs from ground to ground.
length: 100
width: 70
mirror: true
lines:
  - [[0, 0], [0, side], [end, side], [end, 0]]
  - [[end - 22, 0], [end - 22, side]]
  - [[10, 0], [10, side]]
  - [[end - 5, 0], [end - 5, side - 5], [0, side - 5]]
  - [[end - 5, side - 15], [0, side - 15]]
landmarks:
  centre spot: [0, 0]
  halfway line on the touchline: [0, side]
  halfway line on the 5 m line: [0, side - 5]
  halfway line on the 15 m line: [0, side - 15]
  10 m line on the 5 m line: [10, side - 5]
  10 m line on the 15 m line: [10, side - 15]
  22 m line on the touchline: [end - 22, side]
  22 m line on the 5 m line: [end - 22, side - 5]
  22 m line on the 15 m line: [end - 22, side - 15]
  corner of the 5 m lines: [end - 5, side - 5]
  5 m line on the 15 m line: [end - 5, side - 15]
  goal line on the touchline: [end, side]
  foot of the goal post: [end, 2.8]
