from dataclasses import replace

import numpy as np

from teamsheet import Roster
from teamsheet.export.colours import team_colours
from teamsheet.workflows.exporting import gather
from teamsheet.workflows.naming import Named


def test_a_team_is_drawn_in_its_kit_s_colour_whatever_it_is_called(labelled, roster):
    swapped = {"Red": "Blue", "Blue": "Hosts"}
    renamed = [replace(player, name=player.title, team=swapped.get(player.team, "")) for player in roster]
    labelled.read_work().set_roster(Roster.of(renamed))
    colours = team_colours(gather(Named.of(labelled, labelled.read_work())))
    for player in roster:
        if player.team and player.kind == "player":
            assert np.argmax(colours[player.id]) == {"Red": 0, "Blue": 2}[player.team]
