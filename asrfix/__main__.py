from asrfix.cli import main

main()
