# -g lets reckon name lines, and does not change the code.
CXXFLAGS = -std=c++17 -O2 -g -Wall -Wextra

indexer: main.cpp index.cpp corpus.h hash.h index.h
	$(CXX) $(CXXFLAGS) -o $@ $(filter %.cpp,$^)
