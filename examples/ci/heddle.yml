# A GitHub Actions workflow for a runner with no GPU. Copy it to .github/workflows/ and check.sh to
# ci/. Set the repository variable HEDDLE_DEB to the address of a package that `./dev package` made
# on the same distribution as the container below.
name: Heddle
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.0-cudnn-devel-ubuntu24.04
    env:
      XDG_STATE_HOME: /tmp/state  # Each finding's replay file is saved here.
    steps:
      - uses: actions/checkout@v4
      - name: Install Heddle
        run: |
          apt-get update
          apt-get install -y cmake curl
          curl --fail --location --output heddle.deb "${{ vars.HEDDLE_DEB }}"
          apt-get install -y ./heddle.deb
      - name: Check
        run: ci/check.sh
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: heddle
          path: |
            build/heddle.xml
            /tmp/state/heddle/replays
