from teamsheet.cli import main

main()
