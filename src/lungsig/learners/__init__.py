"""Scikit-learn estimators that freeze to a form in `lungsig.scoring`."""
