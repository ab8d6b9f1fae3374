from proofmill_launcher import main

main()
