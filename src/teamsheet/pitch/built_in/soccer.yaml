# IFAB's Laws of the Game, law 1, at the size that FIFA recommends.
length: 105
width: 68
mirror: true
lines:
  - [[0, 0], [0, side], [end, side], [end, 0]]
  - [[end, 20.16], [end - 16.5, 20.16], [end - 16.5, 0]]
  - [[end, 9.16], [end - 5.5, 9.16], [end - 5.5, 0]]
arcs:
  - {centre: [0, 0], radius: 9.15, degrees: [0, 90]}
  - {centre: [end - 11, 0], radius: 9.15, degrees: [126.95, 180]}
landmarks:
  centre spot: [0, 0]
  centre circle on the halfway line: [0, 9.15]
  end of the halfway line: [0, side]
  corner: [end, side]
  corner of the penalty area: [end - 16.5, 20.16]
  penalty area on the goal line: [end, 20.16]
  end of the penalty arc: [end - 16.5, 7.312]
  penalty spot: [end - 11, 0]
  corner of the goal area: [end - 5.5, 9.16]
  goal area on the goal line: [end, 9.16]
  foot of the goal post: [end, 3.66]
