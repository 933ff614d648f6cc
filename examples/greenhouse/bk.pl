% Eight plants in three beds. Which of them wilt?

grows_in(basil, south).   grows_in(fern, south).    grows_in(cactus, south).
grows_in(mint, middle).   grows_in(tomato, middle). grows_in(thyme, middle).
grows_in(moss, north).    grows_in(ivy, north).

sunny(south).
sunny(middle).

thirsty(basil). thirsty(fern). thirsty(mint). thirsty(tomato). thirsty(moss).

% waters(Device, Plant)
waters(robot, tomato).
waters(robot, ivy).
waters(sprinkler, thyme).
