from skill_md.cli import main

main()
