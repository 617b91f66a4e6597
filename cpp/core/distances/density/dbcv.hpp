// The sparseness and the separation of each cluster, from which DBCV follows. After Moulavi,
// Jaskowiak, Campello, Zimek and Sander (2014), with squared distances as in their code.
//
// A point's core distance says how thin its cluster is around it. The reach of two points is the
// largest of their distance and their core distances. Each cluster gets the spanning tree of least
// reach, and its internal points are those with several edges. Its sparseness is the longest edge
// between those, and its separation their least reach to the internal points of another cluster.
//
// The points of a cluster are first sorted by their coordinates, and equal ones count as one. So no
// bit depends on the order of the rows, nor does any on the threads.
// Cost: the square of each cluster's size. Memory: the largest clusters in double, once.
#pragma once

#include "distances/points.hpp"

namespace clustermetrics {

struct Density {
    Buffer<double> sparseness, separations;
};

// There are two clusters or more, each of two points or more.
Density density_of(const Coordinates<double>& points, Codes codes, std::size_t clusters,
                   Progress& progress, Runtime& runtime);

}  // namespace clustermetrics
