import sys

import pandas as pd
from sklearn.linear_model import LinearRegression

frame = pd.read_csv(sys.argv[1], engine=sys.argv[2])
model = LinearRegression().fit(frame.drop(columns="y"), frame["y"])
print(model.intercept_, *model.coef_)
