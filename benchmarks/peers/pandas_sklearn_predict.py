import pickle
import sys

import pandas as pd

with open(sys.argv[1], "rb") as file:
    model = pickle.load(file)
frame = pd.read_csv(sys.argv[2], engine="pyarrow", usecols=list(model.feature_names_in_))
pd.DataFrame({"prediction": model.predict(frame)}).to_csv(sys.argv[3], index=False)
