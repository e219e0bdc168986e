# FIVB's Official Volleyball Rules, rule 1.
length: 18
width: 9
mirror: true
sprint_speed: 5  # 18 km/h, set by hand for a small court
lines:
  - [[0, 0], [0, side], [end, side], [end, 0]]
  - [[3, 0], [3, side]]
landmarks:
  end of the centre line: [0, side]
  attack line on the sideline: [3, side]
  corner: [end, side]
