from tilekick.shadowing import import_own_packages

if __name__ == "__main__":
    import_own_packages()  # `python -m` puts the working directory first on sys.path.
    from tilekick.cli import main

    raise SystemExit(main())
