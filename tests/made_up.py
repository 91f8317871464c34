"""Made-up secrets, assembled at run time."""

import random
import string


def github_token(seed=1):
    return "gh" + "p_" + "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=36))
