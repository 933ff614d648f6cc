rulecov_test(tensor_test GLOBS *.cc LABEL core LINK rulecov_tensor)
