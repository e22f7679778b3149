from photale.cli import main

raise SystemExit(main())
