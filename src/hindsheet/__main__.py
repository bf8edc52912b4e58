from hindsheet.cli import main

main()
