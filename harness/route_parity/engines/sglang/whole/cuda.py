"""A build with all its own dependencies."""

from route_parity.installs.needs import Declared, Needs, Wanted


class CudaNeeds(Needs):
    name = "cuda"
    purpose = "with its CUDA dependencies"

    def wanted(self, declared: Declared, release: str) -> Wanted:
        return Wanted([], [str(each) for each in declared.values()])
