from sassline.cli import main

main()
