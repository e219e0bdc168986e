"""The tables and box files that users give: rosters, season lists and MOTChallenge text."""
