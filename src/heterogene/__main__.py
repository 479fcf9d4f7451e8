from heterogene.cli import main

raise SystemExit(main())
