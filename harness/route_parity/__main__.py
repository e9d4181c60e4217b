from route_parity.cli import main

main()
