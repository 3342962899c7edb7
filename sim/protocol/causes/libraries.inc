// libraries
